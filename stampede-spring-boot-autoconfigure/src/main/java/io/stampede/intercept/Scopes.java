package io.stampede.intercept;

import io.stampede.KeyScope;
import io.stampede.engine.Address;
import io.stampede.engine.NamedCache;
import io.stampede.key.Groups;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** The application's {@link KeyScope}, if it has one. The bean is fetched late, since it may use cached beans itself. */
public final class Scopes {

    private final @Nullable Supplier<KeyScope> scope;

    public Scopes(ListableBeanFactory beans) {
        boolean exists = beans.getBeanNamesForType(KeyScope.class, true, false).length > 0;
        scope = exists ? SingletonSupplier.of(() -> beans.getBean(KeyScope.class))::obtain : null;
    }

    @Nullable
    String current() {
        return scope == null ? null : scope.get().current();
    }

    @Nullable
    String current(NamedCache cache) {
        return scope != null && cache.policy().scoped() ? scope.get().current() : null;
    }

    /** Fails now, and not on the first call, if there are several. */
    void requireUnique() {
        if (scope != null) {
            Objects.requireNonNull(scope.get());
        }
    }

    /** @param tags null for an entry that comes without tags, which in a tagged cache goes with any of them */
    Address address(NamedCache cache, @Nullable String within, Object scopedKey, @Nullable List<?> tags) {
        if (within == null && tags == null && !cache.isTagged()) {
            return new Address(scopedKey, cache.ownGroup());
        }
        boolean shared = scope != null && !cache.policy().scoped();
        return new Address(
                scopedKey,
                Groups.ofEntry(cache.name(), within, shared, tags != null || cache.isTagged() ? tags : List.of()));
    }
}
