# frozen_string_literal: true

[Event, Click].each do |model|
  one = model.create!(what: 'one')
  whats = (0...1000).map(&:to_s)
  ids = model.insert_all!(whats.map { |what| { what: what } }).rows.flatten

  found = [model.find(one.id), *model.find(ids)]
  raise 'found other rows' unless found.map(&:what) == ['one', *whats]

  [one.id, *ids].zip(found) { |id, row| puts [model.table_name, id, row.what].join('|') }
end
