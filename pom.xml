<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.stampede</groupId>
  <artifactId>stampede-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>Stampede</name>
  <description>Method caching for Spring Boot that keeps herds away from the system behind it.</description>

  <modules>
    <module>test-support</module>
    <module>stampede-spring-boot-autoconfigure</module>
    <module>stampede-spring-boot-starter</module>
    <module>sample-app</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <spring-boot.version>4.2.0</spring-boot.version>
    <!-- What the published poms ask for is the oldest that works: Gradle takes the newest version that anyone names. -->
    <oldest.spring-boot.version>3.5.16</oldest.spring-boot.version>
    <oldest.jspecify.version>1.0.0</oldest.jspecify.version>
    <!-- The version of the copy inside our jar. -->
    <bundled.caffeine.version>3.2.4</bundled.caffeine.version>
    <!-- Only a module that sets this is installed or deployed. -->
    <unpublished>true</unpublished>
    <!-- Surefire leaves out the tests with this tag, and Failsafe runs them. -->
    <tag.left-to-failsafe>slow</tag.left-to-failsafe>
    <!-- Failsafe leaves out the tests with this tag, unless the profile of the same name is on. -->
    <tag.left-to-ci>slowest</tag.left-to-ci>
    <!-- Most slow tests wait for real time to pass, so two JVMs pay off even on two cores. -->
    <forkCount>2</forkCount>
    <!-- A test JVM ends before the optimizing compiler has earned back the processor time that it takes. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC</argLine>
    <!-- The read path is built of futures whose callbacks are their whole point, so most are dropped on purpose. -->
    <error-prone.args>-Xplugin:ErrorProne -Xep:FutureReturnValueIgnored:OFF -XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/target/.*</error-prone.args>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <excludedGroups>${tag.left-to-failsafe}</excludedGroups>
            <properties>
              <!-- Property tests are seeded, so jqwik needs no file of failures, which both JVMs would write. -->
              <configurationParameters>jqwik.database=</configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-failsafe-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <includes>
              <include>**/*Test.java</include>
            </includes>
            <groups>slow</groups>
            <excludedGroups>${tag.left-to-ci}</excludedGroups>
            <!-- Not the jar, since Spring Boot has repackaged the sample's by then. -->
            <classesDirectory>${project.build.outputDirectory}</classesDirectory>
            <properties>
              <configurationParameters>jqwik.database=</configurationParameters>
            </properties>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>integration-test</goal>
                <goal>verify</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
          <configuration>
            <skip>${unpublished}</skip>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
          <configuration>
            <skip>${unpublished}</skip>
          </configuration>
        </plugin>
        <!-- Publishes a pom with neither this parent nor Spring Boot's BOM. -->
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <version>1.8.0</version>
          <configuration>
            <flattenMode>ossrh</flattenMode>
            <outputDirectory>${project.build.directory}</outputDirectory>
          </configuration>
          <executions>
            <execution>
              <phase>prepare-package</phase>
              <goals>
                <goal>flatten</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <!-- Skipped in all but the sample, so that "-pl sample-app -am spring-boot:run" needs no install. -->
        <plugin>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-maven-plugin</artifactId>
          <version>${spring-boot.version}</version>
          <configuration>
            <skip>true</skip>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>
    <!-- Compiles the upgrade test. scripts/test-upgrade runs it. -->
    <profile>
      <id>upgrade</id>
      <modules>
        <module>upgrade-test</module>
      </modules>
    </profile>
    <!-- Adds the slowest tests, such as those that reshard clusters and fail primaries over. -->
    <profile>
      <id>slowest</id>
      <properties>
        <tag.left-to-ci/>
      </properties>
    </profile>
    <!-- With -Dtest=..., Surefire runs the named tests, slow or not, and no others run. -->
    <profile>
      <id>named-tests</id>
      <activation>
        <property>
          <name>test</name>
        </property>
      </activation>
      <properties>
        <tag.left-to-failsafe/>
        <forkCount>1</forkCount>
        <skipITs>true</skipITs>
      </properties>
    </profile>
    <!-- The formatter, Error Prone and NullAway. On unless -Dquick is given. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <properties>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.11.0</version>
            <configuration>
              <java>
                <palantirJavaFormat>
                  <version>2.103.0</version>
                </palantirJavaFormat>
              </java>
            </configuration>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs>
                <arg>-Xlint:rawtypes,unchecked</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${error-prone.args} -Xep:NullAway:ERROR -XepOpt:NullAway:OnlyNullMarked=true -XepOpt:NullAway:JSpecifyMode=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${error-prone.args} -Xep:NullAway:OFF -XepOpt:NullAway:OnlyNullMarked=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
