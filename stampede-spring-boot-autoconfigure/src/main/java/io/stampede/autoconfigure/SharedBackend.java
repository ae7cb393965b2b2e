package io.stampede.autoconfigure;

import io.stampede.store.Backend;

/** Redis, for code that must load without it on the class path. */
interface SharedBackend {

    boolean isAvailable();

    Backend join();
}
