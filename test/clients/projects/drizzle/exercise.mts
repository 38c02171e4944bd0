import assert from 'node:assert/strict';
import { eq, inArray } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { clicks, events } from './schema';

const db = drizzle(process.env.DATABASE_URL!);

for (const [name, table] of Object.entries({ events, clicks })) {
  const one = await db.insert(table).values({ what: 'one' }).returning();
  const many = await db.insert(table).values(Array.from({ length: 1000 }, (_, n) => ({ what: `${n}` }))).returning();

  assert.deepEqual(await db.select().from(table).where(eq(table.id, one[0].id)), one);
  assert.deepEqual(
    await db.select().from(table).where(inArray(table.id, many.map((row) => row.id))).orderBy(table.id), many);
  for (const row of [...one, ...many]) console.log([name, row.id, row.what].join('|'));
}
await db.$client.end();
