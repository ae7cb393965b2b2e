package io.stampede.engine.read;

import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.LoadContext;
import io.stampede.engine.Transaction;
import io.stampede.engine.TypedCache;
import io.stampede.store.Address;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one call asks of a {@link TypedCache}: the values at some distinct addresses, and how to load and wait for them.
 *
 * @param parent the running load whose method makes this call, if there is one
 */
public record ReadRequest(
        List<Address> addresses,
        Loader loader,
        WaitStrategy waitStrategy,
        @Nullable Transaction transaction,
        @Nullable LoadContext parent) {}
