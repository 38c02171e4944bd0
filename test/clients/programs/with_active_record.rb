# frozen_string_literal: true

# Inserts rows with ActiveRecord, and prints each as id|what.
require 'active_record'

ActiveRecord::Base.establish_connection(adapter: 'postgresql', prepared_statements: !ENV['POOLED'])
ActiveRecord::Migration.verbose = false

ActiveRecord::Schema.define do
  create_table :events, id: :bigint, default: -> { 'snowflake_nextval()' } do |t|
    t.text :what
  end
end

class Event < ActiveRecord::Base
end

event = Event.create!(what: 'hello')
batch = Event.insert_all!(%w[0 1 2].map { |what| { what: what } })

[event.id, *batch.rows.flatten].each { |id| puts "#{id}|#{Event.find(id).what}" }
