"""Inserts rows with SQLAlchemy's ORM, and prints each as id|what."""
from sqlalchemy import BigInteger, Column, Text, create_engine, text
from sqlalchemy.orm import Session, declarative_base

Base = declarative_base()


class Event(Base):
    __tablename__ = "events"
    id = Column(BigInteger, primary_key=True,
                server_default=text("snowflake_nextval()"))
    what = Column(Text)


engine = create_engine("postgresql+psycopg2://", future=True)
Base.metadata.create_all(engine)

with Session(engine) as session:
    event = Event(what="hello")
    session.add(event)
    session.flush()

    batch = [Event(what=str(n)) for n in range(3)]
    session.add_all(batch)

    # A commit expires the objects, so each is read back by its ID.
    session.commit()
    for row in [event, *batch]:
        print(f"{row.id}|{row.what}")
