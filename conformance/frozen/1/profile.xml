<?xml version="1.0" encoding="utf-8"?>
<timemory_xml>
	<omnitrace>
		<causal>
			<records size="dynamic">
				<value0>
					<cereal_class_version>0</cereal_class_version>
					<startup_time>-1</startup_time>
					<experiments size="dynamic">
						<value0>
							<cereal_class_version>0</cereal_class_version>
							<index>2</index>
							<virtual_speedup>3</virtual_speedup>
							<sampling_period>4</sampling_period>
							<start_time>5</start_time>
							<end_time>6</end_time>
							<experiment_time>7</experiment_time>
							<batch_size>8</batch_size>
							<duration>9</duration>
							<scaling_factor>10</scaling_factor>
							<selected>11</selected>
							<sample_delay>12</sample_delay>
							<delay_scaling>0.13</delay_scaling>
							<total_delay>14</total_delay>
							<global_delay>15</global_delay>
							<selection>
								<cereal_class_version>0</cereal_class_version>
								<address>16</address>
								<symbol_address>17</symbol_address>
								<info>
									<cereal_class_version>0</cereal_class_version>
									<address>
										<cereal_class_version>0</cereal_class_version>
										<low>18</low>
										<high>19</high>
									</address>
									<load_address>20</load_address>
									<line>21</line>
									<func>f</func>
									<file>f.c</file>
									<inlines size="dynamic"/>
									<dwarf_info size="dynamic"/>
									<dfunc>float</dfunc>
								</info>
							</selection>
							<progress_points size="dynamic">
								<value0>
									<cereal_class_version>0</cereal_class_version>
									<hash>22</hash>
									<name>tick</name>
									<delta>23</delta>
									<arrival>24</arrival>
									<departure>25</departure>
								</value0>
							</progress_points>
							<period_stats>
								<cereal_class_version>0</cereal_class_version>
								<sum>26</sum>
								<count>27</count>
								<min>28</min>
								<max>29</max>
								<sqr>30</sqr>
								<mean>31</mean>
								<stddev>32</stddev>
							</period_stats>
						</value0>
					</experiments>
					<runtime>33</runtime>
					<samples size="dynamic">
						<value0>
							<cereal_class_version>0</cereal_class_version>
							<location>early</location>
							<count>34</count>
							<info>
								<address>
									<low>35</low>
									<high>36</high>
								</address>
								<load_address>37</load_address>
								<line>38</line>
								<func>early</func>
								<file>e.c</file>
								<inlines size="dynamic"/>
								<dwarf_info size="dynamic"/>
								<dfunc>early</dfunc>
							</info>
						</value0>
						<value1>
							<count>39</count>
							<location>late</location>
							<info>
								<address>40</address>
								<line>41</line>
								<file>l.c</file>
								<func>_Z4latev</func>
								<dfunc>late()</dfunc>
								<dwarf_info size="dynamic"/>
								<inlines size="dynamic">
									<value0>
										<cereal_class_version>0</cereal_class_version>
										<func>outer</func>
										<file>o.c</file>
										<line>42</line>
									</value0>
								</inlines>
							</info>
							<dlinfo>
								<cereal_class_version>0</cereal_class_version>
								<location>
									<cereal_class_version>0</cereal_class_version>
									<name>lib.so</name>
									<address>43</address>
								</location>
								<symbol>
									<name>sym</name>
									<address>44</address>
								</symbol>
							</dlinfo>
						</value1>
					</samples>
				</value0>
			</records>
		</causal>
	</omnitrace>
</timemory_xml>

