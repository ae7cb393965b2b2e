package io.stampede.engine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call's wish for the values at some distinct addresses.
 *
 * @param parent the load that makes the call, if one does
 */
public record Request(
        List<Address> addresses,
        Loader loader,
        Pace pace,
        @Nullable Transaction transaction,
        @Nullable Load parent) {}
