// Writes the API reference to the file that it is given. Nothing is started, so it needs no database.
import { writeFileSync } from 'node:fs';
import { NestFactory } from '@nestjs/core';
import { AppModule } from '../../dist/src/app/app.module.js';
import { describeApi } from '../../dist/src/app/reference/api-reference.js';

const app = await NestFactory.create(AppModule.register({}, {}), { preview: true, logger: false });
writeFileSync(process.argv[2], JSON.stringify(describeApi(app)));
