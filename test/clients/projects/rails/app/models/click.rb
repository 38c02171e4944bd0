# frozen_string_literal: true

class Click < ActiveRecord::Base
end
