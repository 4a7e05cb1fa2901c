import { useEffect, useRef } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { withQuery } from '../api/client';

const TYPING_PAUSE_MS = 300;

/** Searches on Enter, or when the typing stops. The `/` key leads to it from anywhere. */
export function SearchBox() {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  const navigate = useNavigate();
  const { pathname, search } = useLocation();
  const isSearching = pathname === '/search';

  useEffect(() => {
    const box = input.current;
    if (!box || (isSearching && document.activeElement === box)) return;
    clearTimeout(timer.current);
    box.value = isSearching ? (new URLSearchParams(search).get('q') ?? '') : '';
  }, [isSearching, pathname, search]);

  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== '/' || document.activeElement?.matches('input, textarea, select')) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener('keydown', focusOnSlash);
    return () => {
      removeEventListener('keydown', focusOnSlash);
    };
  }, []);

  function find() {
    clearTimeout(timer.current);
    const q = input.current?.value.trim();
    if (q) void navigate(withQuery('/search', { q }), { replace: isSearching });
  }

  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        find();
      }}
    >
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search by order number, idempotency key, any id or hash"
        autoComplete="off"
        spellCheck={false}
        onChange={() => {
          clearTimeout(timer.current);
          timer.current = setTimeout(find, TYPING_PAUSE_MS);
        }}
      />
    </form>
  );
}
