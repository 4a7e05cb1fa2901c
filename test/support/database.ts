import { randomBytes } from 'node:crypto';
import pg from 'pg';

const server = JSON.parse(process.env.PAYONCE_TEST);

export const ADMIN_KEY = server.adminKey;

/** An open connection, which the caller ends. */
export async function connect(url) {
  const client = new pg.Client(url);
  client.on('error', () => {});
  await client.connect();
  return client;
}

export async function query(url, sql, values = undefined) {
  const client = await connect(url);
  const result = await client.query(sql, values).finally(() => client.end());
  return result.rows;
}

/** A database of its own: migrated and with one admin, or a copy of another, or empty (`template0`). */
export async function createDatabase(template = server.template) {
  const name = `${server.template}_${randomBytes(4).toString('hex')}`;
  await query(server.url, `CREATE DATABASE ${name} TEMPLATE ${template}`);
  const url = Object.assign(new URL(server.url), { pathname: name }).href;
  return {
    name,
    url,
    query: (sql, values = undefined) => query(url, sql, values),
    drop: () => query(server.url, `DROP DATABASE ${name} WITH (FORCE)`),
  };
}
