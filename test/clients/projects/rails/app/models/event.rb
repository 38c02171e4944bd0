# frozen_string_literal: true

class Event < ActiveRecord::Base
end
