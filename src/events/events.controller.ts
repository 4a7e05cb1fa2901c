import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { EventQuery } from './event-query.js';
import { EventReader } from './event-reader.js';
import { EVENT, EVENTS } from './event-shapes.js';

@ApiTags('Events')
@Access('merchant')
@Controller('events')
export class EventsController {
  constructor(private readonly reader: EventReader) {}

  @Get()
  @Documented('listEvents', 'List events, or read the feed', { answer: EVENTS })
  list(@CurrentCall() { caller }: Call, @ParsedQuery() query: EventQuery) {
    return this.reader.list(caller, query);
  }

  @Get(':id')
  @Documented('getEvent', 'Read an event', { answer: EVENT })
  get(@CurrentCall() { caller }: Call, @IdParam('evt') id: string) {
    return this.reader.current(caller, id);
  }
}
