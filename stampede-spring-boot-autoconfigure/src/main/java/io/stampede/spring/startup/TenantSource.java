package io.stampede.spring.startup;

import io.stampede.spring.method.BeanIndex;
import org.jspecify.annotations.Nullable;

/** A part of the application that may know the caller's tenant, although Stampede never asks it. */
public interface TenantSource {

    /**
     * A tenant that Stampede does not know of.
     *
     * @param problem a sentence that names what knows the tenant
     * @param keyScope the code of a {@code KeyScope} bean that asks it, if that can be written
     */
    record UnknownTenant(String problem, @Nullable String keyScope) {}

    /** Null if the application has no tenants of this kind. It may create lazy beans to find out. */
    @Nullable
    UnknownTenant find(BeanIndex beans);
}
