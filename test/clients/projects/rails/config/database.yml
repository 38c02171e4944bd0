development:
  adapter: postgresql
  database: <%= ENV['PGDATABASE'] %>
  prepared_statements: <%= !ENV['POOLED'] %>
test:
  adapter: postgresql
  database: test_<%= ENV['PGDATABASE'] %>
