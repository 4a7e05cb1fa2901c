import { idempotentFetch, localStorageKeys, OutcomeUnknownError } from '/payonce/index.js';

const POLL_MS = 500;
const WORDS = {
  unpaid: '',
  completed: 'Paid.',
  failed: 'The payment failed, and you were not charged. Try another card.',
  canceled: 'The payment was canceled, and you were not charged.',
};

const keys = localStorageKeys();
const shopFetch = idempotentFetch({ keys, retry: { maxTries: 3 } });
const order = new URLSearchParams(location.search).get('order');
const path = `/orders/${encodeURIComponent(order)}`;
const intent = `pay ${order}`;
const form = document.querySelector('form');
const approve = document.querySelector('#approve');
let nextLook;

function say(text) {
  document.querySelector('[role=status]').textContent = text;
}

async function ask(url, init = {}) {
  try {
    const headers = { accept: 'application/json', 'content-type': 'application/json' };
    const response = await shopFetch(url, { ...init, headers });
    if (response.ok) await show(await response.json());
    else say(`The shop answered ${response.status}.`);
  } catch (error) {
    if (!(error instanceof OutcomeUnknownError)) throw error;
    say('We cannot tell whether it went through. Press Pay again: you will not pay twice.');
  }
}

async function show({ status, redirect, key, shipped }) {
  // Only now is it certain that this key moved no money. The next click gets a new one.
  const isVoid = status === 'failed' || status === 'canceled';
  if (isVoid) await keys.forget(intent, key);

  say(shipped ? 'Paid. Your coffee is on its way.' : (WORDS[status] ?? 'Waiting for the bank…'));
  Object.assign(approve, { href: redirect ?? '', hidden: !redirect });
  clearTimeout(nextLook);
  if (status !== 'unpaid' && !isVoid && !shipped) nextLook = setTimeout(() => ask(path), POLL_MS);
}

// The button is left enabled, to show that the key alone makes a second click harmless.
form.addEventListener('submit', (event) => {
  event.preventDefault();
  say('Paying…');
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  ask(`${path}/pay`, { method: 'POST', body, intent });
});

await ask(path);
