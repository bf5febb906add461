import { LabIcon } from '@jupyterlab/ui-components';

import boat from '../style/boat.svg';

export const seatrialIcon = new LabIcon({ name: 'seatrial:boat', svgstr: boat });
