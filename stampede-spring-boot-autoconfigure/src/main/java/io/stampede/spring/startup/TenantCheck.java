package io.stampede.spring.startup;

import io.stampede.KeyScope;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SetupException;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.StartupCheck;
import java.util.Collection;
import java.util.List;
import java.util.Objects;

/**
 * Finds caches that all tenants would share, in an application that keeps tenants apart elsewhere. It passes if there is a
 * {@code KeyScope}, or if each of the caches is off, is adopted or has {@code scoped: false}.
 */
record TenantCheck(List<TenantSource> sources, Collection<NamedCache> caches) implements StartupCheck {

    @Override
    public List<SetupException> problems(BeanIndex beans) {
        List<String> undecided = caches.stream()
                .filter(cache -> cache.policy().enabled()
                        && cache.policy().scoped()
                        && !cache.policy().adopted())
                .map(NamedCache::name)
                .toList();
        if (undecided.isEmpty() || !beans.namesOf(KeyScope.class).isEmpty()) {
            return List.of();
        }
        return sources.stream()
                .map(source -> source.find(beans))
                .filter(Objects::nonNull)
                .map(found -> problem(found, undecided))
                .toList();
    }

    private static SetupException problem(TenantSource.UnknownTenant found, List<String> caches) {
        return new SetupException(
                found.problem() + " There is no KeyScope, so all tenants would share the entries of " + caches + ".",
                "Declare a KeyScope bean that returns the current tenant"
                        + (found.keyScope() == null ? ". " : ":\n\n" + found.keyScope() + "\n")
                        + "If all callers may share the entries, set " + Setting.SCOPED.of(caches.get(0))
                        + "=false, and likewise for each cache, or set stampede.defaults.scoped=false for all.");
    }
}
