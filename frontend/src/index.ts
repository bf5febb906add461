import { tourPlugin } from './tour';

export default [tourPlugin];
