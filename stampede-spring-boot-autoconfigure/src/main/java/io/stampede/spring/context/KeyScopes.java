package io.stampede.spring.context;

import io.stampede.KeyScope;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Address;
import io.stampede.objects.key.Groups;
import io.stampede.objects.key.Identity;
import io.stampede.objects.key.KeyGroups;
import io.stampede.objects.key.Keys;
import io.stampede.objects.key.UnusableKeyException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Asks the application's {@link KeyScope}, if it has one, for the caller's tenant. That bean is fetched on first use,
 * because it may itself depend on cached beans.
 */
public final class KeyScopes {

    private final @Nullable Supplier<KeyScope> scope;

    public KeyScopes(ListableBeanFactory beans) {
        boolean exists = beans.getBeanNamesForType(KeyScope.class, true, false).length > 0;
        scope = exists ? new LazyBean<>(() -> beans.getBean(KeyScope.class)) : null;
    }

    /** The caller's tenant, or null if there is none. */
    public @Nullable String current() {
        return scope == null ? null : scope.get().current();
    }

    /** The caller's tenant, or null if there is none or this cache has {@code scoped: false}. */
    public @Nullable String current(NamedCache cache) {
        return scope != null && cache.policy().scoped() ? scope.get().current() : null;
    }

    /** Fetches the bean, so that an application with several fails at start-up and not on its first call. */
    public void requireUnique() {
        if (scope != null) {
            Objects.requireNonNull(scope.get());
        }
    }

    /**
     * Joins a key with the groups whose eviction removes its entry: its cache, its tenant, its tags and its
     * {@link Identity}.
     *
     * @param source the value that the key was made of
     * @param tags null if the caller declares none. If other methods of the cache do, nobody knows which tags this
     *     entry should have, so an eviction of any tag removes it.
     */
    public Address address(
            NamedCache cache,
            @Nullable String tenant,
            Object scopedKey,
            @Nullable Object source,
            @Nullable List<?> tags) {
        Address address = address(cache, tenant, scopedKey, tags);
        List<String> identities;
        try {
            identities = Keys.isUnusable(scopedKey)
                    ? List.of()
                    : Identity.of(source, Keys.withoutScope(scopedKey)).joined();
        } catch (UnusableKeyException changedSince) {
            return new Address(Keys.UNUSABLE, address.groups());
        }
        if (identities.isEmpty()) {
            return address;
        }
        List<String> groups = new ArrayList<>(address.groups());
        identities.forEach(name -> groups.add(Groups.identity(cache.name(), tenant, name)));
        return new Address(scopedKey, List.copyOf(groups));
    }

    private Address address(NamedCache cache, @Nullable String tenant, Object scopedKey, @Nullable List<?> tags) {
        if (tenant == null && tags == null && !cache.isTagged()) {
            return new Address(scopedKey, cache.ownGroup());
        }
        boolean shared = scope != null && !cache.policy().scoped();
        return new Address(
                scopedKey,
                Groups.ofEntry(cache.name(), tenant, shared, tags != null || cache.isTagged() ? tags : List.of()));
    }

    /** The groups that these tags add to an entry. */
    public List<String> groupsOfTags(NamedCache cache, @Nullable String tenant, List<?> tags) {
        boolean shared = scope != null && !cache.policy().scoped();
        return Groups.ofEntry(cache.name(), tenant, shared, tags).stream()
                .filter(KeyGroups::isTag)
                .toList();
    }
}
