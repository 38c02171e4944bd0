from sqlalchemy import create_engine, select
from sqlalchemy.orm import Session

from models import Base

engine = create_engine("postgresql+psycopg://")

for model in Base.__subclasses__():
    one = model(what="one")
    many = [model(what=str(n)) for n in range(1000)]
    with Session(engine, expire_on_commit=False) as session:
        session.add(one)
        session.commit()
        session.add_all(many)
        session.commit()

    with Session(engine) as session:
        query = select(model).where(model.id.in_([row.id for row in many]))
        found = {row.id: row for row in session.scalars(query)}
        found[one.id] = session.get(model, one.id)
    for row in [one, *many]:
        assert found[row.id].what == row.what
        print(model.__tablename__, row.id, row.what, sep="|")
