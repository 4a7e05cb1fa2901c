import { pipeline } from 'node:stream/promises';
import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { callerOf } from '../platform/http/caller.js';
import type { FormatQuery } from './requests.js';
import { asCsv, asJson } from './settlement-formats.js';
import { SettlementLines } from './settlement-lines.js';
import { Settlements } from './settlements.js';

@Injectable()
export class SettlementDownload {
  constructor(
    private readonly lines: SettlementLines,
    private readonly settlements: Settlements,
  ) {}

  /** A failure half way breaks the connection, so that a part can never pass for the whole. */
  async send(id: string, { format }: FormatQuery, response: Response): Promise<void> {
    const settlement = await this.settlements.find(callerOf(response.req), id);
    const isCsv = (format ?? response.req.accepts('json', 'csv')) === 'csv';
    response.vary('Accept').type(isCsv ? 'csv' : 'json');
    if (isCsv) response.attachment(`${id}.csv`);

    const text = (isCsv ? asCsv : asJson)(settlement, this.lines.pages(settlement));
    await pipeline(text, response).catch((error: unknown) => {
      const callerLeft = (error as NodeJS.ErrnoException).code === 'ERR_STREAM_PREMATURE_CLOSE';
      if (!callerLeft) throw error;
    });
  }
}
