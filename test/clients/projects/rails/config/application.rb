# frozen_string_literal: true

require 'rails'
require 'active_record/railtie'
require 'rails/test_unit/railtie'

# The smallest application that has a database and tests.
class Shop < Rails::Application
  config.load_defaults 7.2
  config.eager_load = false
  config.root = File.dirname(__dir__)
end
