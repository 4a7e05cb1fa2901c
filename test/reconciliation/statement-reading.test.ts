import fc from 'fast-check';
import iconv from 'iconv-lite';
import 'reflect-metadata';
import { Problem } from '../../src/platform/http/problem.js';
import { toMajorUnits } from '../../src/platform/money.js';
import { readStatement } from '../../src/reconciliation/statements/statement.js';

const SEED = { seed: 4, numRuns: 300 };
const HEADER = 'provider_id;amount;currency;date';

function read(text, options = {}, timezone = 'UTC') {
  const profile = { fiat: true, assets: new Map([['ETH', 18]]) };
  return readStatement({ file: Buffer.from(text), ...options }, { timezone, rail: { profile } });
}

async function amounts(cells, currency, options = {}) {
  const rows = cells.map((cell) => `tr_1;${cell};${currency};2027-01-02`);
  const { records } = await read([HEADER, ...rows].join('\n'), options);
  return records.map(({ amount, kind }) => (kind === 'outgoing' ? -amount : amount));
}

async function days(cells, options = {}) {
  const rows = cells.map((cell) => `tr_1;1;USD;${cell}`);
  const { records } = await read([HEADER, ...rows].join('\n'), options);
  return records.map(({ at }) => at.toISOString().slice(0, 10));
}

describe('a file as people save it', () => {
  const clean = 'provider_id,amount,currency,date\ntr_1,1234.56,USD,2027-01-02\n';

  test.each([
    ['a BOM and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    ['semicolons and a decimal comma', `${HEADER}\ntr_1;1.234,56;usd;2027/01/02`],
    ['tabs and padding', 'provider_id\tamount\tcurrency\tdate\n tr_1 \t 1,234.56\tUSD \t2027.1.2'],
    [
      'an empty cell between tabs',
      'x\tprovider_id\tamount\tcurrency\tdate\n\ttr_1\t1234.56\tUSD\t20270102',
    ],
    [
      'other headers',
      'DATE, Currency ,Provider ID,Note,Amount\n2027-01-02,USD,tr_1,"a\nb","1,234.56"',
    ],
    ['title rows', `sep=,\n"Acme; statement, January",,,\nDate,2027-02-01\n\n${clean}`],
    ['empty rows', `${clean.replace('\n', '\n\n,,,\n  \n')},,,\n\n`],
    ['a total and a note', `${clean}Total,1234.56,USD,\nPrinted on 3 January\n`],
    ['a total that has a date', `${clean}Total,1234.56,USD,2027-01-02\n`],
    ['an address below', `${clean}"Acme, 1 Main Street, Springfield"\n`],
    ['a repeated header', `${clean}provider_id,amount,currency,date\n`],
    ['a trailing comma', clean.replace('02\n', '02,\n')],
    ["a spreadsheet's text marks", `${HEADER}\n="tr_1";'1234.56;USD;2027-01-02`],
  ])('reads the same with %s', async (_name, text) => {
    const { records, period } = await read(text);
    expect(records).toMatchObject([{ providerId: 'tr_1', amount: 123456n, currency: 'USD' }]);
    expect(period).toEqual({ from: new Date('2027-01-02'), to: new Date('2027-01-03') });
  });

  test('reads all of CP949, with Korean headers mapped, in the days of Seoul', async () => {
    const text =
      '정산 내역\n거래번호,구분,결제 금액,거래일\n똠_1,취소,"-15,000원",2027년 1월 2일 오후 3:04';
    const columns = {
      provider_id_column: '거래번호',
      amount_column: '결제금액',
      date_column: '거래일',
    };
    const options = { ...columns, type_column: '구분', currency: 'KRW', charset: 'cp949' };
    const { records, period } = await read(iconv.encode(text, 'cp949'), options, 'Asia/Seoul');

    expect(records).toMatchObject([
      { providerId: '똠_1', kind: 'refund', amount: 15000n, line: 3 },
    ]);
    expect(period.from).toEqual(new Date('2027-01-01T15:00Z'));
  });

  test.each([
    ['', /file is empty/],
    [`${HEADER}\n`, /no rows/],
    [
      'id,amount,currency,date\n1,1,USD,2027-01-02',
      /no header with "provider_id".*"id".*provider_id_column/,
    ],
    [`${HEADER};Amount\na;1;USD;2027-01-02;2`, /row 1 has two columns named "amount"/],
    [`T\n\n${HEADER}\n\n;1;USD;2027-01-02`, /row 5 has no provider_id/],
    [`${HEADER}\n1.23457E+15;1;USD;2027-01-02`, /row 2 .* rounded/],
    [`${HEADER}\na;1;DOGE;2027-01-02`, /row 2 has the currency "DOGE"/],
    [`${HEADER}\na;1;USD;2027-01-02\ntr_cut`, /row 3/],
    [`${HEADER}\na;1;USD;2027-01-02\n"b;1;USD;2027-01-02\nc`, /row 3 has a quotation mark/],
    [`${clean}tr_2\t1.50\tUSD\t2027-01-02`, /row 3 is not split into cells/],
    [`${clean}"tr_2,1.50,USD,2027-01-02 09:30"`, /row 3 is not split into cells/],
    [`${clean}Printed on January 3, 2027`, /row 3 has no currency. Remove it/],
    [
      `${HEADER};note\na;1;USD;2027-01-02;"5 inch\nb;2;USD;2027-01-02;"gift"`,
      /row 2 has a quotation mark/,
    ],
    [`${HEADER};type\na;1;USD;2027-01-02;dispute`, /row 2 has the type "dispute".*ignore_types/],
    [`${HEADER};type\na;-1;USD;2027-01-02;charge`, /row 2 is a charge of less/],
    ['provider_id,currency,date,amount\na,USD,2027-01-02,1,234.56', /row 2 has more cells/],
    [
      'provider_id,currency,date,amount,\na,USD,2027-01-02,1,234.56\nb,USD,2027-01-02,1,',
      /row 2 has more cells/,
    ],
    ['provider_id,currency,date,amount,note\na,USD,2027-01-02,1,234.56,', /row 2 has more cells/],
    [iconv.encode(`${HEADER}\n똠;1;USD;2027-01-02`, 'cp949'), /not utf-8 text.*charset=cp949/],
    [Buffer.from(HEADER, 'utf16le'), /not utf-8 text/],
  ])('refuses %j, and names the cause', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  test('is refused past its limits', async () => {
    await expect(read(`${HEADER}\n${';'.repeat(70_000)}`)).rejects.toThrow(/row of over/);
    const broken = `${';'.repeat(50_000)}\u2028`.repeat(3);
    await expect(read(`${HEADER}\n${broken}`)).rejects.toThrow(/over 65536 bytes/);
    const days = Array.from({ length: 401 }, (_, day) => new Date(Date.UTC(2026, 0, day)));
    const rows = days.map((day) => `a;1;USD;${day.toISOString()}`);
    await expect(read([HEADER, ...rows].join('\n'))).rejects.toThrow(/over 400 days/);
  });

  test('is read or refused, whatever it holds', () => {
    const piece = fc.constantFrom(
      ...'tr_1 1 1,5 - . ; ; ; " \n USD 2027-01-02 1/2/27 ( \t é'.split(' '),
    );
    const property = fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
      const result = await read(`${HEADER}\n${pieces.join('')}`).catch((error) => error);
      expect(result instanceof Problem || result.records.length > 0).toBe(true);
    });
    return fc.assert(property, SEED);
  });
});

describe('an amount', () => {
  test.each(
    [
      [
        ['1,234.56', '1.234,56', '1 234,56', "1'234.56", '$1234.560', '1234.56 USD'],
        'USD',
        123456n,
      ],
      [['-0.5', '(0.50)', '0,5-', '−$.50', '$-0.50'], 'USD', -50n],
      [['1,23,456.00'], 'INR', 12345600n],
      [['15,000', '15.000', '₩15000'], 'KRW', 15000n],
      [['1.234', '1,234,567.0'], 'KWD', 1234n, 1],
      [['1.234', '0,5'], 'KWD', 1234000n, 1],
      [['1000000.000000000000000001'], 'ETH', 10n ** 24n + 1n],
    ].map(([cells, currency, amount, count = cells.length]) => [cells, currency, amount, count]),
  )('%j in %s is read exactly', async (cells, currency, amount, count) => {
    expect((await amounts(cells, currency)).slice(0, count)).toEqual(Array(count).fill(amount));
  });

  test.each([
    [['5', '1,234'], 'USD', /row 3 has the amount "1,234", which is ambiguous.*decimal_mark/],
    [['1.234'], 'KWD', /could be 1.234 or 1234/],
    [['1.234', '1.5', '1,5'], 'KWD', /row 2 .* ambiguous/],
    [['1.5', '1.234'], 'USD', /row 3 .* more decimals than USD/],
    [['15000.5'], 'KRW', /more decimals than KRW/],
    [['9'.repeat(79)], 'KRW', /too large/],
    ...['', '1.2E+5', '12,34.5', '1.2.3', '--1', '5 EUR', '=1+1'].map((cell) => [
      [cell],
      'USD',
      /not a number/,
    ]),
  ])('%j in %s is refused', async (cells, currency, message) => {
    await expect(amounts(cells, currency)).rejects.toThrow(message);
  });

  test('is read by the stated decimal mark alone', async () => {
    expect(await amounts(['1.234'], 'KWD', { decimal_mark: 'comma' })).toEqual([1234000n]);
    await expect(amounts(['1.5'], 'USD', { decimal_mark: 'comma' })).rejects.toThrow(/1.234,56/);
  });

  test('as any locale writes it is read exactly, or refused as ambiguous', () => {
    const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'sv-SE');
    const currency = fc.constantFrom(['KRW', 0], ['USD', 2], ['KWD', 3], ['ETH', 18]);
    const size = fc.oneof(fc.bigInt(-(10n ** 30n), 10n ** 30n), fc.bigInt(0n, 10n ** 7n));
    const property = fc.asyncProperty(
      size,
      currency,
      locale,
      async (amount, [code, places], name) => {
        const format = new Intl.NumberFormat(name, { maximumFractionDigits: places });
        const cell = format.format(toMajorUnits(amount, places));
        const result = await amounts([cell], code).catch(({ message }) => message);
        if (typeof result === 'string')
          expect(result).toMatch(/"-?\d{1,3}[.,]\d{3}", which is ambiguous/);
        else expect(result).toEqual([amount]);
      },
    );
    return fc.assert(property, SEED);
  });
});

describe('a date', () => {
  test.each([
    '2027-01-02',
    '2027/1/2 23:59',
    '2027. 1. 2.',
    '20270102235959',
    '02.01.2027',
    '2 January 2027',
    '02-Jan-27',
    'Jan 2, 2027 3:04 PM',
    '2027-01-02T23:59:59.999Z',
    '2027-01-03T08:59:00+09:00',
    '2027-01-01 7:30 pm -0500',
  ])('%s is 2 January', async (cell) => {
    expect(await days([cell])).toEqual(['2027-01-02']);
  });

  test('takes its order from the rest of the file, or from date_order', async () => {
    expect(await days(['01/02/2027', '13/01/2027'])).toEqual(['2027-02-01', '2027-01-13']);
    expect(await days(['01/02/2027', '01/13/2027'])).toEqual(['2027-01-02', '2027-01-13']);
    expect(await days(['27/01/02'], { date_order: 'ymd' })).toEqual(['2027-01-02']);
  });

  test.each([
    [['01/02/2027'], /row 2 .* could be 2027-02-01 or 2027-01-02.*date_order/],
    [['2027-01-13', '13 Jan 2027', '01/02/2027'], /row 4 .* ambiguous/],
    [['27/01/02'], /ambiguous/],
    ...['2027-02-30', '46389', '', 'soon', '0001-01-01'].map((cell) => [[cell], /not a day/]),
  ])('%j is refused', async (cells, message) => {
    await expect(days(cells)).rejects.toThrow(message);
  });
});
