package io.stampede.engine;

import io.stampede.concurrent.WaitStrategy;
import io.stampede.store.Address;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call's wish for the values at some distinct addresses.
 *
 * @param parent the load that makes the call, if one does
 */
public record ReadRequest(
        List<Address> addresses,
        Loader loader,
        WaitStrategy waitStrategy,
        @Nullable Transaction transaction,
        @Nullable LoadContext parent) {}
