// For a page that lists calls: a row's body is a region, which loads when the row opens.

import "./regions.js";
