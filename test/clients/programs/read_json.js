// Runs a query that returns json, and prints each value as JavaScript sees it.
'use strict';

const { Client } = require('pg');

async function main(client, query) {
  await client.connect();
  const { rows } = await client.query({ text: query, rowMode: 'array' });
  for (const [object] of rows) {
    console.log(String(object.id));
  }
}

const client = new Client();
main(client, process.argv[2]).finally(() => client.end());
