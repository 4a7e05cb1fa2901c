import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { EventQuery } from './event-query.js';
import { EventReader } from './event-reader.js';

@ApiTags('Events')
@Access('merchant')
@Controller('events')
export class EventsController {
  constructor(private readonly reader: EventReader) {}

  @Get()
  list(@CurrentCall() { caller }: Call, @ParsedQuery() query: EventQuery) {
    return this.reader.list(caller, query);
  }

  @Get(':id')
  get(@CurrentCall() { caller }: Call, @IdParam('evt') id: string) {
    return this.reader.current(caller, id);
  }
}
