import assert from 'node:assert/strict';
import { PrismaPg } from '@prisma/adapter-pg';
import { PrismaClient } from './generated/client';

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });

for (const [name, model] of Object.entries({ events: prisma.event, clicks: prisma.click })) {
  const one = await model.create({ data: { what: 'one' } });
  const many = await model.createManyAndReturn({ data: Array.from({ length: 1000 }, (_, n) => ({ what: `${n}` })) });

  assert.deepEqual(await model.findUnique({ where: { id: one.id } }), one);
  assert.deepEqual(
    await model.findMany({ where: { id: { in: many.map((row) => row.id) } }, orderBy: { id: 'asc' } }), many);
  for (const row of [one, ...many]) console.log([name, row.id, row.what].join('|'));
}
await prisma.$disconnect();
