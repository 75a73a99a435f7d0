<?xml version="1.0" encoding="UTF-8"?>
{% macro with_tone(tone) %}{{ document.checks | selectattr("tone", "eq", tone) | list | length }}{% endmacro %}
{% set counts %}tests="{{ document.checks | length }}" failures="{{ with_tone("bad") }}" errors="{{ with_tone("unsure") }}"{% endset %}
<testsuites name="jsonassay" {{ counts }}>
  <testsuite name="{{ document.kind }} {{ document.subject }}" {{ counts }} skipped="{{ with_tone("quiet") }}" time="0">
    {% for check in document.checks %}
    <testcase classname="{{ check.group }}" name="{{ check.name }}" time="0">
      {% if check.tone == "bad" %}
      <failure type="failed" message="{{ check.message }}">{{ check.message }}</failure>
      {% elif check.tone == "unsure" %}
      <error type="inconclusive" message="{{ check.message }}">{{ check.message }}</error>
      {% elif check.tone == "quiet" %}
      <skipped message="{{ check.message }}"/>
      {% else %}
      <system-out>{{ check.message }}</system-out>
      {% endif %}
    </testcase>
    {% endfor %}
    <system-out>{{ document.verdict }}</system-out>
    {% if document.doubts %}
    <system-err>
      {% for doubt in document.doubts %}
{{ doubt }}
      {% endfor %}
    </system-err>
    {% endif %}
  </testsuite>
</testsuites>
