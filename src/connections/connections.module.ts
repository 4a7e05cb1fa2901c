import { Module } from '@nestjs/common';
import { ConnectionEditor } from './connection-editor.js';
import { Connections } from './connections.js';

@Module({ providers: [ConnectionEditor, Connections], exports: [ConnectionEditor, Connections] })
export class ConnectionsModule {}
