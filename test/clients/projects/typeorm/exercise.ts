import assert from 'node:assert/strict';
import { In } from 'typeorm';
import { source } from './source';

source.initialize().then(async () => {
  for (const { target, tableName } of source.entityMetadatas) {
    const rows = source.getRepository(target);
    const one = await rows.save(rows.create({ what: 'one' }));
    const many = await rows.save(Array.from({ length: 1000 }, (_, n) => rows.create({ what: `${n}` })));

    assert.deepEqual(await rows.findOneBy({ id: one.id }), one);
    assert.deepEqual(await rows.find({ where: { id: In(many.map((row) => row.id)) }, order: { id: 'ASC' } }), many);
    for (const row of [one, ...many]) console.log([tableName, row.id, row.what].join('|'));
  }
  await source.destroy();
});
