# frozen_string_literal: true

# Loads a Rails fixture into a table whose key has the given default, then
# prints the ID of a new row.
require 'active_record'
require 'active_record/fixtures'
require 'tmpdir'

ActiveRecord::Base.establish_connection(adapter: 'postgresql')
ActiveRecord::Base.connection.create_table :events, id: :bigint, default: -> { ARGV[0] }, force: true do |t|
  t.text :what
end

class Event < ActiveRecord::Base
end

Dir.mktmpdir do |directory|
  File.write("#{directory}/events.yml", "one: {what: fixture}\n")
  ActiveRecord::FixtureSet.create_fixtures(directory, 'events')
end
puts Event.create!(what: 'hello').id
