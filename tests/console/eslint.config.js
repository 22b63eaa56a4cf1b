import shared from '../../dashboards/generator/eslint.config.js';

// tsc knows the browser's names, and reports any that is not defined.
export default [...shared, { files: ['**/page/*.js'], rules: { 'no-undef': 'off' } }];
