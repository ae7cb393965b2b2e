/** The application that both nodes run. It is compiled once, so it may use only the public API of the last release. */
package io.stampede.upgrade.app;
