package io.stampede.bootstrap;

import io.stampede.policy.SetupException;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Checks that annotated singletons have our advice, and that method security runs before it. */
record ProxyCheck(ConfigurableListableBeanFactory beans, AnnotatedBeans annotated) {

    void run() {
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            if (bean == null || bean instanceof FactoryBean) {
                continue;
            }
            var operations = annotated.operations(AopProxyUtils.ultimateTargetClass(bean));
            if (operations.isEmpty()) {
                continue;
            }
            if (bean instanceof Advised proxy) {
                if (operations.stream().anyMatch(operation -> operation.safe() != null)) {
                    requireSecurityOutside(name, proxy);
                }
            } else if (annotated.find(bean) != null || !annotated.knows(name)) {
                throw new SetupException(
                        "Bean '" + name + "' has no proxy, so the annotation on " + operations.get(0)
                                + " does nothing.",
                        "Let Spring create the bean, and do not inject it into a BeanPostProcessor without @Lazy.");
            }
        }
    }

    private static void requireSecurityOutside(String name, Advised proxy) {
        StampedeAdvisor ours = null;
        for (Advisor advisor : proxy.getAdvisors()) {
            if (advisor instanceof StampedeAdvisor stampede) {
                ours = stampede;
            } else if (ours != null && advisor.getClass().getName().startsWith("org.springframework.security.")) {
                throw new SetupException(
                        "On bean '" + name + "' method security runs inside the cache, so hits would skip it:"
                                + " stampede.order is " + ours.getOrder() + ".",
                        "Raise stampede.order above the order of method security. The default of 1000 is above"
                                + " that of @EnableMethodSecurity.");
            }
        }
    }
}
