// Small ERC-20 tokens in EVM assembly, so that the tests need no compiler. A holder's balance is
// stored at its address.

import { pad, toEventSelector, toFunctionSelector } from 'viem/utils';

/** While this slot is set, every transfer reverts. */
export const FROZEN_SLOT = pad('0x0');

const OPCODES = {
  STOP: '00',
  ADD: '01',
  SUB: '03',
  DIV: '04',
  GT: '11',
  EQ: '14',
  SHR: '1c',
  CALLER: '33',
  CALLDATALOAD: '35',
  MSTORE: '52',
  SLOAD: '54',
  SSTORE: '55',
  JUMPI: '57',
  LOG3: 'a3',
  RETURN: 'f3',
  REVERT: 'fd',
};

const HOLDER = '4 CALLDATALOAD';
const AMOUNT = '36 CALLDATALOAD';
const answer = (value) => `${value} 0 MSTORE 32 0 RETURN`;
const move = (arriving) => `
  CALLER SLOAD ${AMOUNT} GT @refuse JUMPI
  ${AMOUNT} CALLER SLOAD SUB CALLER SSTORE
  ${arriving} ${HOLDER} SLOAD ADD ${HOLDER} SSTORE
  ${arriving} 0 MSTORE
  ${HOLDER} CALLER ${toEventSelector('Transfer(address,address,uint256)')} 32 0 LOG3`;

const TRANSFERS = {
  standard: `${move(AMOUNT)} ${answer(1)}`,
  'returns nothing': `${move(AMOUNT)} STOP`,
  'returns false': answer(0),
  'keeps a hundredth': `${move(`100 ${AMOUNT} DIV ${AMOUNT} SUB`)} ${answer(1)}`,
};

export function tokenCode(behaviour) {
  return assemble(`
    0 CALLDATALOAD 224 SHR ${toFunctionSelector('balanceOf(address)')} EQ @balance JUMPI
    ${FROZEN_SLOT} SLOAD @refuse JUMPI
    ${TRANSFERS[behaviour]}
    balance: ${answer(`${HOLDER} SLOAD`)}
    refuse: 0 0 REVERT`);
}

/** A number is pushed, `name:` marks a place, and `@name` pushes that place. */
function assemble(source) {
  const words = source.trim().split(/\s+/);
  const places = {};
  const push = (value) => `7f${BigInt(value).toString(16).padStart(64, '0')}`;
  const pass = () =>
    words.reduce((code, word) => {
      if (word.startsWith('@')) return code + push(places[word.slice(1)] ?? 0);
      if (!word.endsWith(':')) return code + (OPCODES[word] ?? push(word));
      places[word.slice(0, -1)] = code.length / 2;
      return `${code}5b`;
    }, '');
  pass();
  return `0x${pass()}`;
}
