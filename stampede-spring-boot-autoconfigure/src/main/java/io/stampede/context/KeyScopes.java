package io.stampede.context;

import io.stampede.KeyScope;
import io.stampede.engine.NamedCache;
import io.stampede.key.Groups;
import io.stampede.store.Address;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** The application's {@link KeyScope}, if it has one. The bean is fetched late, since it may use cached beans itself. */
public final class KeyScopes {

    private final @Nullable Supplier<KeyScope> scope;

    public KeyScopes(ListableBeanFactory beans) {
        boolean exists = beans.getBeanNamesForType(KeyScope.class, true, false).length > 0;
        scope = exists ? SingletonSupplier.of(() -> beans.getBean(KeyScope.class))::obtain : null;
    }

    @Nullable
    public String current() {
        return scope == null ? null : scope.get().current();
    }

    @Nullable
    public String current(NamedCache cache) {
        return scope != null && cache.policy().scoped() ? scope.get().current() : null;
    }

    /** Fails now, and not on the first call, if there are several. */
    public void requireUnique() {
        if (scope != null) {
            Objects.requireNonNull(scope.get());
        }
    }

    /** The key with its groups. With null tags, an entry of a tagged cache is evicted by any tag. */
    public Address address(NamedCache cache, @Nullable String within, Object scopedKey, @Nullable List<?> tags) {
        if (within == null && tags == null && !cache.isTagged()) {
            return new Address(scopedKey, cache.ownGroup());
        }
        boolean shared = scope != null && !cache.policy().scoped();
        return new Address(
                scopedKey,
                Groups.ofEntry(cache.name(), within, shared, tags != null || cache.isTagged() ? tags : List.of()));
    }
}
