# frozen_string_literal: true

require 'test_helper'

# Fixtures have small IDs of their own, and new rows still get the default's.
class FixturesTest < ActiveSupport::TestCase
  fixtures :all

  test 'new rows follow the fixtures' do
    assert_equal %w[fixture fixture], [events(:first).what, clicks(:first).what]
    [Event, Click].each { |model| assert_operator model.create!.id, :>, 2**32 }
  end
end
