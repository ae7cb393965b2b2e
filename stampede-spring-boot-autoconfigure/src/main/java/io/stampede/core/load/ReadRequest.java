package io.stampede.core.load;

import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.Address;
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
        @Nullable LoadContext parent,
        Purpose purpose) {

    public enum Purpose {
        /** A caller wants the values. */
        READ,
        /** A caller wants values whose loads begin after the call, and never an old one. */
        REFRESH,

        /** A caller replaces the entries that their loader does not accept, and is served the others. */
        REFRESH_IF_OLD,
        /** A caller loads for themselves, within the budget. Nothing is looked up, shared or stored. */
        ALONE,
        /** There is no caller. */
        KEEP_WARM;

        /** Whether the application has asked for new values, with {@code Stampede.refresh}. */
        public boolean isRefresh() {
            return this == REFRESH || this == REFRESH_IF_OLD;
        }
    }

    /** An ordinary read. */
    public ReadRequest(
            List<Address> addresses,
            Loader loader,
            WaitStrategy waitStrategy,
            @Nullable Transaction transaction,
            @Nullable LoadContext parent) {
        this(addresses, loader, waitStrategy, transaction, parent, Purpose.READ);
    }

    /** Whether a load that began now could miss thread locals of this caller, or of the caller of the load around it. */
    boolean lacksThreadState() {
        return waitStrategy.lacksThreadState() || (parent != null && parent.lacksThreadState());
    }
}
