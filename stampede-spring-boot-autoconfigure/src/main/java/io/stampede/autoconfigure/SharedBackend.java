package io.stampede.autoconfigure;

import io.stampede.core.local.LocalBackend;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Peers;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** {@link RedisNode} without its Redis types, for code that must also load when Spring Data Redis is absent. */
interface SharedBackend {

    /** Whether the application defines a connection factory. Asking does not create it. */
    boolean isAvailable();

    /**
     * The Redis backend. The first call creates the connection factory. If the application is running already, it also
     * waits a few seconds at most for Redis.
     */
    Backend join();

    /** A backend that keeps entries in the given local one, and shares their evictions through Redis. */
    Backend relaying(LocalBackend local);

    /** The nodes of the fleet, or null while no cache has needed Redis. */
    @Nullable
    Peers peers();

    /** Sets what answers the questions of those nodes. */
    void answerWith(UnaryOperator<byte[]> responder);
}
