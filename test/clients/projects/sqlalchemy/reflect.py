"""Prints the DDL that SQLAlchemy writes for each table that it finds."""
from sqlalchemy import MetaData, create_engine
from sqlalchemy.schema import CreateTable

engine = create_engine("postgresql+psycopg://")
metadata = MetaData()
metadata.reflect(engine)
for table in metadata.sorted_tables:
    print(CreateTable(table).compile(engine))
