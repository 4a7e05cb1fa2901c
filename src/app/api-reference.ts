import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from './version.js';

/** Serves `/openapi.json`, and `/docs` from files in the package. The document is built on first use. */
export function serveApiReference(app: INestApplication): void {
  const about = new DocumentBuilder()
    .setTitle('payonce')
    .setDescription('One payment intent moves money at most once.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  SwaggerModule.setup('docs', app, () => SwaggerModule.createDocument(app, about), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'payonce API',
    swaggerOptions: { validatorUrl: null },
  });
}
