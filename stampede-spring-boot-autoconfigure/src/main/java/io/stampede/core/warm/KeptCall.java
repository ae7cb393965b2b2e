package io.stampede.core.warm;

import io.stampede.core.load.ReadRequest;
import java.util.Set;

/** A call that is kept so that it can be made again without its caller. The keys of a batch share one. */
@FunctionalInterface
public interface KeptCall {

    /** A request for those of these keys that the call can load. Each request has arguments of its own. */
    ReadRequest request(Set<Object> keys);
}
