import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { SWRConfig, type SWRConfiguration } from 'swr';
import { App } from './app';
import './styles/base.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/data.css';
import './styles/timeline.css';
import './styles/charts.css';

const RETRY_MS = 3_000;

const READING: SWRConfiguration = {
  dedupingInterval: 500,
  // The default backs off for minutes, and someone is waiting for the server to come back.
  onErrorRetry: (_error, _key, _config, retry, options) => {
    setTimeout(() => void retry(options), RETRY_MS);
  },
};

createRoot(document.getElementById('root') ?? document.body).render(
  <SWRConfig value={READING}>
    <BrowserRouter basename="/console">
      <App />
    </BrowserRouter>
  </SWRConfig>,
);
