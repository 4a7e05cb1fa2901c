import { jest } from '@jest/globals';
import pg from 'pg';
import { Config } from '../../src/platform/config.js';
import { Committer } from '../../src/platform/database/committer.js';
import { Database } from '../../src/platform/database/database.js';
import { Violation } from '../../src/platform/database/errors.js';
import { Pipeline } from '../../src/platform/database/pipeline.js';
import { Pipelining } from '../../src/platform/database/pipelining.js';
import { WriteKind } from '../../src/platform/database/write.js';
import { connect, createDatabase } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';

const WHO = 'SELECT pg_backend_pid() AS pid, pg_current_xact_id()::text AS xid';
const AT_BARRIER = 'SELECT pg_advisory_xact_lock_shared(1)';

let stored, database, pipeline, barrier;

beforeAll(async () => {
  stored = await createDatabase('template0');
  await stored.query('CREATE TABLE notes (id int PRIMARY KEY)');
  const config = new Config({ DATABASE_URL: stored.url, PAYONCE_DB_POOL: '2' });
  database = await Database.connect(config, {});
  barrier = await connect(stored.url);
});
afterAll(async () => {
  await Promise.all([barrier.end(), database.close()]);
  await stored.drop();
});
beforeEach(() => (pipeline = database.pipeline()));
afterEach(() => jest.restoreAllMocks());

const closeBarrier = () => barrier.query('SELECT pg_advisory_lock(1)');
const openBarrier = () => barrier.query('SELECT pg_advisory_unlock(1)');

/** Sends a statement that stays unanswered until the barrier opens. */
async function holdUp() {
  await closeBarrier();
  const answer = pipeline.query(AT_BARRIER, []).catch((error) => error);
  const waiting = `SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event = 'advisory'`;
  const pid = await eventually(async () => (await barrier.query(waiting)).rows[0].pid);
  return { answer, pid };
}

describe('statements that overlap in a pipeline', () => {
  test('share a connection, but neither a transaction nor a failure', async () => {
    const { pid } = await holdUp();
    const answers = [WHO, 'SELECT 1 / 0', WHO].map((sql) =>
      pipeline.query(sql, []).catch((error) => [error]),
    );
    await openBarrier();
    const [first, failure, last] = (await Promise.all(answers)).flat();
    expect([first.pid, failure.code, last.pid]).toEqual([pid, '22012', pid]);
    expect(first.xid).not.toBe(last.xid);
  });

  test('all learn of a lost connection, and the next gets a new one', async () => {
    const { answer, pid } = await holdUp();
    const follower = pipeline.query(WHO, []).catch((error) => error);
    await barrier.query('SELECT pg_terminate_backend($1)', [pid]);
    expect((await answer).code).toBe('57P01');
    expect((await pipeline.query(WHO, []))[0].pid).not.toBe(pid);
    expect((await follower).message).toMatch(/ECONNRESET|terminated/);
    await openBarrier();
  });

  test('keep apart unless their connection is known to be direct, as one to a pooler is not', async () => {
    const pool = new pg.Pool({ connectionString: stored.url, pipeline: true }).on(
      'error',
      () => {},
    );
    pipeline = new Pipeline(pool);
    const { pid } = await holdUp();
    const [[follower]] = await Promise.all([pipeline.query(WHO, []), openBarrier()]);
    await pool.end();
    expect(follower.pid).not.toBe(pid);
  });

  test('do not keep their connection from those who wait for the pool', async () => {
    await holdUp();
    const order = [];
    await database.transaction(async () => {
      const other = database.query(WHO).then(() => order.push('other'));
      const follower = pipeline.query(WHO, []).then(() => order.push('follower'));
      await Promise.all([other, follower, openBarrier()]);
    });
    expect(order).toEqual(['other', 'follower']);
  });
});

describe("requests' batches", () => {
  const note = WriteKind.insert('notes', { id: 'int' });
  const shutGate = new WriteKind({
    name: 'shut_gate',
    role: 'gate',
    columns: {},
    sql: (rows) => `SELECT FROM ${rows}`,
    followUp: (rows) => `SELECT member FROM ${rows}`,
  });
  const submit =
    (change, traffic = 'requests') =>
    () =>
      committer.commit(change, traffic);
  let committer,
    lastId = 0;
  const commit = (id = (lastId += 1)) => committer.commit([note.of({ id })], 'requests');

  /** A new committer on a clock that moves by `stepMs` each time it is read. */
  function startCommitter(stepMs, sharesFewCores = true) {
    let now = 0;
    jest.spyOn(performance, 'now').mockImplementation(() => (now += stepMs));
    const pipelined = jest.spyOn(pipeline, 'query');
    jest.spyOn(database, 'pipeline').mockReturnValueOnce(pipeline);
    committer = new Committer(
      database,
      Object.assign(new Pipelining(database), { sharesFewCores }),
    );
    return pipelined;
  }

  test.each([
    ['go down the pipeline after a quick commit', 0, commit, 1],
    ['keep apart after a slow commit', 2, commit, 0],
    ['keep apart after an empty change', 0, submit([]), 0],
    ['keep apart after a change that was turned away', 0, submit([shutGate.of({})]), 0],
    [
      'keep apart after work, which may have matched nothing',
      0,
      submit([note.of({ id: 0 })], 'work'),
      0,
    ],
  ])('%s', async (_title, stepMs, first, expected) => {
    const pipelined = startCommitter(stepMs);
    await first();
    await commit();
    expect(pipelined).toHaveBeenCalledTimes(expected);
  });

  test('keep apart where there are cores to spare', async () => {
    const pipelined = startCommitter(0, false);
    await commit();
    await commit();
    expect(pipelined).not.toHaveBeenCalled();
  });

  test('leave the pipeline when refused, and only the cause fails', async () => {
    const pipelined = startCommitter(0);
    await commit(-1);
    const results = await times(20, (index) =>
      commit(index === 7 ? -1 : undefined).catch((error) => error),
    );
    expect(results).toEqual(Array(20).fill(true).with(7, expect.any(Violation)));
    expect(pipelined).toHaveBeenCalledTimes(1);
  });
});
