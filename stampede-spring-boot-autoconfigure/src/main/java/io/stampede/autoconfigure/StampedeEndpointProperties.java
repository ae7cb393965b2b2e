package io.stampede.autoconfigure;

import java.util.Set;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * What the endpoint and the page show of keys.
 *
 * @param showKeys When to show keys, which may hold personal data, in place of their fingerprints.
 * @param roles Roles of the users who count as authorized to see keys. If empty, all authenticated users do.
 */
@ConfigurationProperties("management.endpoint.stampede")
public record StampedeEndpointProperties(
        @DefaultValue("never") Show showKeys, @DefaultValue Set<String> roles) {}
