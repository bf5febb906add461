import { clientPlugin } from './client';
import { documentsPlugin } from './documents';
import { findingsPlugin } from './findings';
import { readerPlugin } from './reader/plugin';
import { tourPlugin } from './tour';
import { workbenchPlugin } from './workbench';

export default [
  clientPlugin,
  documentsPlugin,
  findingsPlugin,
  readerPlugin,
  tourPlugin,
  workbenchPlugin
];
