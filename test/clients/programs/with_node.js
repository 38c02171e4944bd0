// Inserts rows with node-postgres, and prints each as id|what.
'use strict';

const { Client } = require('pg');

async function main(client) {
  await client.connect();
  await client.query('CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id(), what text)');

  const { rows } = await client.query('INSERT INTO events (what) VALUES ($1) RETURNING id', ['hello']);
  const id = rows[0].id; // a string
  console.log(`${id}|hello`);

  const batch = await client.query('SELECT snowflake_nextvals($1) AS id', [3]);
  for (const [n, row] of batch.rows.entries()) {
    await client.query('INSERT INTO events VALUES ($1, $2)', [BigInt(row.id), n]);
    console.log(`${row.id}|${n}`);
  }

  const small = await client.query("INSERT INTO events VALUES (snowflake_id($1), 'js53') RETURNING id", ['js53']);
  console.log(`${small.rows[0].id}|js53`);
}

const client = new Client();
main(client).finally(() => client.end());
