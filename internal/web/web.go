// Package web embeds the browser files: the dashboard, the API reference, and the template of the
// reports. There is no build step, and nothing is loaded from the network.
//
// assets/vendor has Chart.js and its annotation plugin, as npm publishes them, without the source map
// comment. Each file states its version in its first lines.
package web

import "embed"

// Files holds the pages, and the files that they load from the directory assets.
//
//go:embed *.html assets
var Files embed.FS

// ContentSecurityPolicy is the value of that header for the pages. It allows no inline script or style, and its Trusted
// Types directives prevent a script from converting text to markup.
const ContentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; " +
	"img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"
