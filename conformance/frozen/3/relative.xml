<?xml version="1.0" encoding="utf-8"?>
<timemory_xml>
	<symbols size="dynamic">
		<value0>
			<cereal_class_version>1</cereal_class_version>
			<address>
				<cereal_class_version>0</cereal_class_version>
				<low>4096</low>
				<high>4128</high>
			</address>
			<load_address>0</load_address>
			<line>0</line>
			<func>main</func>
			<file></file>
			<inlines size="dynamic"/>
			<dwarf_info size="dynamic"/>
			<dfunc>main</dfunc>
			<name>main</name>
			<binding>3</binding>
			<visibility>4</visibility>
			<kind>0</kind>
			<section>
				<cereal_class_version>0</cereal_class_version>
				<name></name>
				<address>
					<low>18446744073709551615</low>
					<high>0</high>
				</address>
			</section>
			<breakpoints size="dynamic"/>
		</value0>
	</symbols>
	<binary>
		<cereal_class_version>1</cereal_class_version>
		<path>app</path>
		<build_id></build_id>
		<architecture>x86_64</architecture>
		<name></name>
		<system></system>
		<debug_id>20AD60B0B4C68177552708AA192E77390</debug_id>
		<code_id></code_id>
		<addressing>1</addressing>
	</binary>
	<convention>1</convention>
</timemory_xml>

