package io.stampede.spring.jpa;

import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.startup.TenantSource;
import jakarta.persistence.EntityManagerFactory;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.util.ClassUtils;

/**
 * Finds Hibernate's {@link CurrentTenantIdentifierResolver}. A factory can be given one in many ways, so this asks the
 * factories themselves, and waits for one that Spring is building in the background.
 */
public final class HibernateTenants implements TenantSource {

    private static final String ASKS_BEAN = """
            @Bean KeyScope tenantScope(CurrentTenantIdentifierResolver<?> tenants) {
                return () -> hasTenant() ? tenants.resolveCurrentTenantIdentifier().toString() : null;
            }
            """;

    private static final String ASKS_FACTORY = """
            @Bean KeyScope tenantScope(EntityManagerFactory factory) {
                var tenants = factory.unwrap(SessionFactoryImplementor.class).getCurrentTenantIdentifierResolver();
                return () -> hasTenant() ? tenants.resolveCurrentTenantIdentifier().toString() : null;
            }
            """;

    /** A resolver must give Hibernate some tenant, so only the application can tell that a caller has none. */
    private static final String NO_TENANT = """

            Write hasTenant() yourself. It must be false where the resolver would throw or fall back to a \
            default, as in a job. Such a caller's allEntries and tags then evict for all tenants, but their \
            eviction removes a key only from the entries that were made without a tenant.""";

    @Override
    public @Nullable UnknownTenant find(BeanIndex beans) {
        String[] names = BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                beans.factory(), CurrentTenantIdentifierResolver.class, true, false);
        if (names.length > 0) {
            Class<?> type = beans.factory().getType(names[0], false);
            return found(type == null ? CurrentTenantIdentifierResolver.class : type, ASKS_BEAN);
        }
        for (EntityManagerFactory bean : BeanFactoryUtils.beansOfTypeIncludingAncestors(
                        beans.factory(), EntityManagerFactory.class, false, true)
                .values()) {
            SessionFactoryImplementor factory = Sessions.factoryOf(bean);
            Object resolver = factory == null ? null : factory.getCurrentTenantIdentifierResolver();
            if (resolver != null) {
                return found(resolver.getClass(), ASKS_FACTORY);
            }
        }
        return null;
    }

    private static UnknownTenant found(Class<?> resolver, String keyScope) {
        return new UnknownTenant(
                "Hibernate gets the current tenant from "
                        + ClassUtils.getUserClass(resolver).getName() + ".",
                keyScope + NO_TENANT);
    }
}
